"""Reading an uploaded file, as `hotroute import --dry-run` does."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from hotroute.model.schema.domain import Domain
from hotroute.service.formats import Skipped, child
from hotroute.service.formats.options import SplitChoice
from hotroute.service.http.call import CallDep
from hotroute.service.http.replies import raw_reply
from hotroute.service.http.requests import Parameters

router = APIRouter(tags=["domains"])

_FILE = {
    "schema": {"type": "string", "format": "binary"},
    "example": "text,label\nwhere can I park,parking\nis the dryer done,laundry\n",
}
_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}

Short = Annotated[str, Field(max_length=255)]


class Upload(Parameters):
    filename: Short = Field(description="Its suffix tells the format.", examples=["examples.csv"])
    as_domain: Short = Field(default="", description="One domain, with the labels as its intents.")
    prefix: Short = Field(default="", description="It goes before every name, such as github/.")
    no_slots: bool = Field(default=False, description="Drop entity markup.")
    out_of_scope: list[Short] = Field(default=[], description="Labels that mark what to refuse.")
    text_column: Short = ""
    label_column: Short = ""
    split: SplitChoice = Field(default="train", description="Where the file has a test split.")


class FileContents(BaseModel):
    domains: list[Domain]
    skipped: list[Skipped]
    warnings: list[str]


@router.post("/files", response_model=FileContents, openapi_extra=_BODY)
async def read_file(call: CallDep, upload: Annotated[Upload, Query()]) -> Response:
    """The domains in the file that is the body, ready for `/domains/batch`. It changes nothing."""
    request = vars(upload) | {"as_domain": upload.as_domain or None}
    _, reply = await call.children.run(child.__name__, request, call.body, call.settings)
    return raw_reply(reply)
