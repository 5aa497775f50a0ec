"""The same examples written in every format that is read, for tests and benchmarks."""

import csv
import io
import json
import zipfile
from collections import defaultdict
from typing import NamedTuple
from xml.sax.saxutils import escape

import pyarrow.parquet

WORDS = (
    "book",
    "cancel",
    "find",
    "my",
    "the",
    "table",
    "please",
    "größe",
    "予約",
    "🚕",
    "it's",
    "7",
)
CITIES = ("Oslo", "São Paulo", "東京", "Stoke-on-Trent", "🏝 Bay")


class Said(NamedTuple):
    label: str
    before: str
    city: str
    after: str

    @property
    def text(self):
        return self.marked("{}")

    def marked(self, markup):
        return f"{self.before}{markup.replace('{}', self.city)}{self.after}"

    def span(self, length=len):
        return length(self.before), length(self.before + self.city)


def examples(random, count, labels):
    def words():
        return " ".join(random.choices(WORDS, k=random.randint(1, 5)))

    return [
        Said(f"intent_{n % labels}", f"{words()} ", random.choice(CITIES), f" {words()}")
        for n in range(count)
    ]


def by_label(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row.label].append(row)
    return groups.items()


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def archive(members):
    return zipped({name: as_json(value) for name, value in members.items()})


def workbook(rows_xml, strings=(), styles="", properties=""):
    """With one sheet, and shared strings as Excel writes them."""
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'

    def links(**targets):
        each = (
            f'<Relationship Id="{k}" Type="{kind}/{k}" Target="{t}"/>' for k, t in targets.items()
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    sheets = '<sheets><sheet name="Data" sheetId="1" r:id="worksheet"/></sheets>'
    parts = {"worksheet": "sheet.xml", "sharedStrings": "strings.xml", "styles": "styles.xml"}
    return zipped(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": links(**parts),
            "xl/workbook.xml": f'<workbook {main} xmlns:r="{kind}">{properties}{sheets}</workbook>',
            "xl/strings.xml": f"<sst {main}>{''.join(f'<si>{s}</si>' for s in strings)}</sst>",
            "xl/styles.xml": f"<styleSheet {main}>{styles}</styleSheet>",
            "xl/sheet.xml": f"<worksheet {main}><sheetData>{rows_xml}</sheetData></worksheet>",
        }
    )


def table_workbook(table):
    index = {text: n for n, text in enumerate(dict.fromkeys(c for row in table for c in row))}

    def cells(number, row):
        pairs = zip("ABCDE", row, strict=False)
        return "".join(f'<c r="{c}{number}" t="s"><v>{index[text]}</v></c>' for c, text in pairs)

    rows = "".join(f'<row r="{n}">{cells(n, row)}</row>' for n, row in enumerate(table, 1))
    return workbook(rows, (f"<t>{escape(text)}</t>" for text in index))


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _table(rows):
    return [("text", "label"), *((row.text, row.label) for row in rows)]


def _csv(rows):
    csv.writer(out := io.StringIO()).writerows(_table(rows))
    return out.getvalue()


def _example(row):
    start, end = row.span()
    return {"utterance": row.text, "slots": [{"name": "city", "start": start, "end": end}]}


def _json_lines(rows):
    return "".join(json.dumps(_example(row) | {"domain": row.label}) + "\n" for row in rows)


def _domains(rows):
    domains = [{"name": n, "examples": list(map(_example, own))} for n, own in by_label(rows)]
    return as_json({"domains": domains})


def _lines(rows, head, line):
    """`head` has the place of the label, and `line` that of the marked city's example."""
    return "".join(
        head.replace("{}", label) + "".join(map(line, own)) for label, own in by_label(rows)
    )


_RASA_TYPES = "- regex: zip\n  examples: |\n    - [0-9]{5}\n- lookup: city\n  examples: [Bergen]\n"


def _rasa(rows):
    head = "- intent: {}\n  examples: |\n"
    blocks = _lines(rows, head, lambda row: f"    - {row.marked('[{}](city)')}\n")
    return (
        f'version: "3.1"\nnlu:\n{blocks}- synonym: Bergen\n  examples: |\n    - BGO\n{_RASA_TYPES}'
    )


def _rasa_json(rows):
    def example(row):
        start, end = row.span()
        entity = {"start": start, "end": end, "entity": "city", "value": row.city}
        return {"text": row.text, "intent": row.label, "entities": [entity]}

    return as_json({"rasa_nlu_data": {"common_examples": list(map(example, rows))}})


def _alexa(rows):
    slots = [{"name": "city", "type": "City"}]
    intents = [
        {"name": label, "slots": slots, "samples": [row.marked("{{}|city}") for row in own]}
        for label, own in by_label(rows)
    ]
    types = [{"name": "City", "values": [{"name": {"value": "Bergen", "synonyms": ["BGO"]}}]}]
    return as_json({"interactionModel": {"languageModel": {"intents": intents, "types": types}}})


def alexa_templates(rows):
    """As many values as templates."""
    model = json.loads(_alexa(row._replace(city="") for row in rows).replace("{|", "{"))
    values = [{"name": {"value": f"{row.city} {n}"}} for n, row in enumerate(rows)]
    model["interactionModel"]["languageModel"]["types"][0]["values"] = values
    return as_json(model)


def _chunks(row, **marks):
    return [{"text": row.before}, {"text": row.city, **marks}, {"text": row.after}]


def _dialogflow(rows):
    members = {"agent.json": "{}", "entities/city.json": as_json({"name": "city"})}
    members["entities/city_entries_en.json"] = as_json([{"value": "Bergen", "synonyms": ["BGO"]}])
    for label, own in by_label(rows):
        phrases = [{"data": _chunks(row, meta="@city", alias="city")} for row in own]
        members[f"intents/{label}.json"] = as_json({"name": label})
        members[f"intents/{label}_usersays_en.json"] = as_json(phrases)
    return zipped(members)


def _luis(rows):
    def utterance(row):
        start, end = row.span(_units)
        label = {"entity": "city", "startPos": start, "endPos": end - 1}
        return {"text": row.text, "intent": row.label, "entities": [label]}

    listed = {"name": "car", "subLists": [{"canonicalForm": "van", "list": ["big bus"]}]}
    app = {"luis_schema_version": "7.0.0", "closedLists": [listed], "patterns": []}
    app["regex_entities"] = [{"name": "zip", "regexPattern": "[0-9]{5}"}]
    return as_json(app | {"utterances": list(map(utterance, rows))})


def _lu(rows):
    intents = _lines(rows, "# {}\n", lambda row: f"- {row.marked('{@city={}}')}\n")
    entities = "@ list car =\n  - van :\n    - big bus\n@ regex zip = /[0-9]{5}/\n@ prebuilt url\n"
    return f"> A comment\n{intents}{entities}"


def _clu(rows):
    def utterance(row):
        start, end = row.span(_units)
        label = {"category": "city", "offset": start, "length": end - start}
        return {"text": row.text, "intent": row.label, "entities": [label]}

    assets = {"entities": [{"category": "city"}], "utterances": list(map(utterance, rows))}
    return as_json({"stringIndexType": "Utf16CodeUnit", "assets": assets})


def _snips(rows):
    intents = {
        label: {"utterances": [{"data": _chunks(r, entity="c", slot_name="city")} for r in own]}
        for label, own in by_label(rows)
    }
    entities = {"c": {"data": [{"value": "Bergen", "synonyms": ["BGO"]}], "use_synonyms": True}}
    return as_json({"language": "en", "intents": intents, "entities": entities})


def _snips_yaml(rows):
    head = "---\ntype: intent\nname: {}\nutterances:\n"
    return _lines(rows, head, lambda row: f"- {row.marked('[city:c]({})')}\n")


def _tools(rows):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    return as_json(
        {
            "tools": [
                {"name": f"{row.label}_{n}", "description": row.text, "inputSchema": schema}
                for n, row in enumerate(rows)
            ]
        }
    )


def _texts(rows):
    return zipped({f"{n}.txt": "\n".join(row.text for row in own) for n, own in by_label(rows)})


def _rasa_markdown(rows):
    intents = _lines(rows, "## intent:{}\n", lambda row: f"- {row.marked('[{}](city)')}\n")
    return f"<!-- A comment -->\n{intents}\n## synonym:Bergen\n- BGO\n"


def _tutorial(rows):
    intents = [
        {"tag": label, "patterns": [row.text for row in own], "responses": ["Done."]}
        for label, own in by_label(rows)
    ]
    return as_json({"intents": intents})


def _watson(rows):
    def example(row):
        return {"text": row.text, "mentions": [{"entity": "city", "location": row.span(_units)}]}

    intents = [{"intent": n, "examples": list(map(example, own))} for n, own in by_label(rows)]
    entities = [{"entity": "car", "values": [{"value": "van", "synonyms": ["big bus"]}]}]
    return as_json({"name": "a", "description": "b", "intents": intents, "entities": entities})


def _dialogflow_cx(rows):
    entries = [{"value": "Bergen", "synonyms": ["BGO"]}]
    members = {
        "entityTypes/City/City.json": {"displayName": "City", "kind": "KIND_MAP"},
        "entityTypes/City/entities/en.json": {"entities": entries},
    }
    for label, own in by_label(rows):
        phrases = [{"parts": _chunks(row, parameterId="city")} for row in own]
        intent = {"displayName": label, "parameters": [{"id": "city", "entityType": "@City"}]}
        members[f"intents/{label}/{label}.json"] = intent
        members[f"intents/{label}/trainingPhrases/en.json"] = {"trainingPhrases": phrases}
    return zipped({name: as_json(value) for name, value in members.items()})


def _lex_v1(rows):
    slots = [{"name": "city", "slotType": "City"}]
    intents = [
        {"name": label, "slots": slots, "sampleUtterances": [row.marked("{city}") for row in own]}
        for label, own in by_label(rows)
    ]
    types = [{"name": "City", "enumerationValues": [{"value": "Oslo"}]}]
    return as_json({"resource": {"name": "a", "intents": intents, "slotTypes": types}})


def _lex_v2(rows):
    values = [{"sampleValue": {"value": "Oslo"}, "synonyms": None}]
    members = {"SlotTypes/City/SlotType.json": {"name": "City", "slotTypeValues": values}}
    for label, own in by_label(rows):
        samples = [{"utterance": row.marked("{city}")} for row in own]
        members[f"Intents/{label}/Intent.json"] = {"name": label, "sampleUtterances": samples}
        members[f"Intents/{label}/Slots/city/Slot.json"] = {"name": "city", "slotTypeName": "City"}
    return zipped({f"a/BotLocales/en_US/{name}": as_json(v) for name, v in members.items()})


def _wit(rows):
    def utterance(row):
        start, end = row.span(_units)
        entity = {"entity": "city:city", "start": start, "end": end, "body": row.city}
        return {"text": row.text, "intent": row.label, "entities": [entity], "traits": []}

    city = {"name": "city", "keywords": [{"keyword": "Bergen", "synonyms": ["BGO"]}]}
    utterances = as_json({"utterances": list(map(utterance, rows))})
    return zipped(
        {"a/entities/city.json": as_json(city), "a/utterances/utterances-1.json": utterances}
    )


def _nlpjs(rows):
    data = [
        {"intent": label, "utterances": [row.marked("@city") for row in own], "answers": ["Done."]}
        for label, own in by_label(rows)
    ]
    return as_json({"name": "a", "data": data, "entities": {"city": {"options": {"Oslo": []}}}})


def _openapi(rows):
    city = {"name": "city", "in": "query", "schema": {"$ref": "#/components/schemas/City"}}
    body = {"content": {"application/json": {"schema": {"properties": {"n": {"type": "integer"}}}}}}
    paths = {
        f"/{row.label}/{n}": {
            "post": {"summary": row.text, "parameters": [city], "requestBody": body}
        }
        for n, row in enumerate(rows)
    }
    components = {"schemas": {"City": {"type": "string", "enum": CITIES}}}
    return as_json({"openapi": "3.1.0", "paths": paths, "components": components})


def _fasttext(rows):
    return "".join(f"__label__{row.label} {row.text}\n" for row in rows)


def _pairs(rows):
    return as_json({"train": [[row.text, row.label] for row in rows], "test": [["held", "out"]]})


def parquet(columns, class_names=None, **options):
    table = pyarrow.table(columns)
    if class_names:
        features = {k: {"names": names, "_type": "ClassLabel"} for k, names in class_names.items()}
        table = table.replace_schema_metadata(
            {"huggingface": as_json({"info": {"features": features}})}
        )
    pyarrow.parquet.write_table(table, saved := io.BytesIO(), **options)
    return saved.getvalue()


def _parquet(rows):
    numbers = {label: n for n, (label, _) in enumerate(by_label(rows))}
    columns = {"text": [row.text for row in rows], "label": [numbers[row.label] for row in rows]}
    return parquet(columns, {"label": list(numbers)})


class Writer(NamedTuple):
    filename: str
    content: object
    keeps: str
    """Of each row: its "slots" too, its "text" and label, or its text as a "description".

    A "template" keeps the slot, and fills it with Oslo.
    """

    def write(self, rows):
        content = self.content(rows)
        return content.encode() if isinstance(content, str) else content


WRITERS = {
    "CSV": Writer("a.csv", _csv, "text"),
    "Workbook": Writer("a.xlsx", lambda rows: table_workbook(_table(rows)), "text"),
    "Text files in a zip": Writer("a.zip", _texts, "text"),
    "JSON Lines": Writer("a.jsonl", _json_lines, "slots"),
    "Domains": Writer("a.json", _domains, "slots"),
    "Rasa YAML": Writer("a.yml", _rasa, "slots"),
    "Rasa JSON": Writer("a.json", _rasa_json, "slots"),
    "Alexa": Writer("a.json", _alexa, "slots"),
    "Dialogflow ES": Writer("a.zip", _dialogflow, "slots"),
    "LUIS JSON": Writer("a.json", _luis, "slots"),
    "LUIS .lu": Writer("a.lu", _lu, "slots"),
    "CLU": Writer("a.json", _clu, "slots"),
    "Snips JSON": Writer("a.json", _snips, "slots"),
    "Snips YAML": Writer("a.yaml", _snips_yaml, "slots"),
    "Tools": Writer("a.json", _tools, "description"),
    "Rasa Markdown": Writer("a.md", _rasa_markdown, "slots"),
    "intents.json": Writer("a.json", _tutorial, "text"),
    "Watson": Writer("a.json", _watson, "slots"),
    "Dialogflow CX": Writer("a.zip", _dialogflow_cx, "slots"),
    "Lex V1": Writer("a.json", _lex_v1, "template"),
    "Lex V2": Writer("a.zip", _lex_v2, "template"),
    "wit.ai": Writer("a.zip", _wit, "slots"),
    "nlp.js": Writer("a.json", _nlpjs, "template"),
    "OpenAPI": Writer("a.json", _openapi, "description"),
    "fastText": Writer("a.txt", _fasttext, "text"),
    "Pairs": Writer("a.json", _pairs, "text"),
    "Parquet": Writer("a.parquet", _parquet, "text"),
}
