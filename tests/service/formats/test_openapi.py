import pytest

from hotroute.service.formats import FileError
from hotroute.service.formats.readers import openapi

API = """openapi: 3.0.3
info: {title: Pets, version: 1.0}
paths:
  /pets/{id}:
    parameters:
    - $ref: '#/components/parameters/Id'
    get:
      summary: Show a pet
      responses: {200: {description: The pet}}
    put:
      operationId: updatePet
      summary: Update a pet
      description: Changes its name or its parent.
      requestBody:
        content:
          application/json: {schema: {$ref: '#/components/schemas/Pet'}}
    delete:
      summary: Remove a pet
      parameters: [{$ref: 'common.yml#/Reason'}]
components:
  parameters:
    Id: {name: id, in: path, required: true, description: Its number, schema: {type: integer}}
  schemas:
    Pet:
      required: [name]
      properties:
        name: {type: string, maxLength: 20, default: "7", nullable: false}
        parent: {$ref: '#/components/schemas/Pet'}
"""
ID = {"type": "integer", "description": "Its number"}


@pytest.fixture
def tools(monkeypatch):
    """The definitions that reach the reader of tools, by name."""
    seen, read_tool = {}, openapi.read_tool

    def spy(tool, found):
        seen[tool.value["name"]] = tool.value
        read_tool(tool, found)

    monkeypatch.setattr(openapi, "read_tool", spy)
    return seen


def test_an_operation_is_a_tool_with_its_parameters_and_its_body(read, tools):
    result = read("api.yaml", API)
    assert list(result.domains) == ["get_pets_id", "updatePet", "delete_pets_id"]
    tool = tools["updatePet"]
    assert tool["description"] == "Update a pet\n\nChanges its name or its parent."
    properties = tool["inputSchema"]["properties"]
    assert list(properties) == ["id", "name", "parent"] and properties["id"] == ID
    assert properties["name"] == {
        "type": "string",
        "maxLength": 20,
        "default": "7",
        "nullable": False,
    }
    assert properties["parent"]["properties"]["parent"] == {}
    assert tool["inputSchema"]["required"] == ["id", "name"]
    assert result.skipped["references to other files, or to nothing"].names == [
        "common.yml#/Reason"
    ]


def test_swagger_2_has_its_schemas_within_its_parameters(read, tools):
    body = {"name": "tags", "in": "body", "required": True, "schema": {"type": "array"}}
    operation = {"summary": "Tag it", "parameters": [{"name": "id", "in": "path", **ID}, body]}
    read("a.json", {"swagger": "2.0", "paths": {"/tags": {"post": operation}}})
    assert tools["post_tags"]["inputSchema"] == {
        "type": "object",
        "properties": {"id": ID, "body": {"type": "array"}},
        "required": ["body"],
    }


def test_a_schema_too_large_for_metadata_is_cut_and_named(read, tools):
    schemas = {str(n): {"anyOf": [{"$ref": f"#/schemas/{n + 1}"}] * 10} for n in range(20)}
    parameter = {"name": "a", "description": "Kept", "schema": {"$ref": "#/schemas/0"}}
    paths = {"/a": {"get": {"summary": "Get it", "parameters": [parameter]}}}
    result = read("a.json", {"openapi": "3.1.0", "paths": paths, "schemas": schemas})
    assert tools["get_a"]["inputSchema"]["properties"]["a"]["description"] == "Kept"
    assert [skipped.names for skipped in result.skipped.values()] == [["get_a"]]


def test_references_in_a_circle_are_refused(read):
    with pytest.raises(FileError, match="in a circle"):
        read("a.json", {"openapi": "3.1.0", "paths": {"/a": {"$ref": "#/paths/~1a"}}})


def test_a_parameter_is_known_by_its_name_and_its_place(read, tools):
    def parameter(name, place, kind="string"):
        return {"name": name, "in": place, "required": place != "query", "schema": {"type": kind}}

    own = [parameter("id", "query"), parameter("page", "query", "integer")]
    own += [parameter(name, "header") for name in ("Authorization", "accept", "Content-Type")]
    item = {"parameters": [parameter("id", "path", "integer"), parameter("page", "query")]}
    item["get"] = {"summary": "Get it", "parameters": [*own, parameter("accept", "query")]}
    read("a.json", {"openapi": "3.0.3", "paths": {"/a": item}})
    schema = tools["get_a"]["inputSchema"]
    assert {name: each["type"] for name, each in schema["properties"].items()} == {
        "path_id": "integer",
        "page": "integer",
        "query_id": "string",
        "accept": "string",
    }
    assert schema["required"] == ["path_id"]


def test_a_read_only_property_is_no_argument_even_if_required(read, tools):
    key = {"$ref": "#/Id"}
    owner = {"allOf": [{"properties": {"id": key, "age": {}}}, {"required": ["id", "age"]}]}
    pet = {"properties": {"id": key, "owner": owner}, "required": ["id", "owner"]}
    put = {"summary": "Put it", "parameters": [{"name": "id", "in": "path", "schema": key}]}
    put["requestBody"] = {"content": {"application/json": {"schema": pet}}}
    read("a.json", {"openapi": "3.0.3", "paths": {"/a": {"put": put}}, "Id": {"readOnly": True}})
    schema = tools["put_a"]["inputSchema"]
    assert schema["required"] == ["owner"] and schema["properties"] == {
        "id": {"readOnly": True},
        "owner": {"allOf": [{"properties": {"age": {}}}, {"required": ["age"]}]},
    }
