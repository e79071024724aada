"""`http`: one request."""

import re
from urllib.parse import urlsplit

from ditto.errors import Code, Details, Failure
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming, parsed
from ditto.tasks.kind import TaskKind
from ditto.tasks.requests import RenderedRequest, is_accepted, render_request, request_of
from ditto.templates.rendering import compile_template, is_template
from ditto.words import shorten
from ditto.workflow.actions import RequestTemplate


class HttpKind(RequestTemplate, TaskKind[RenderedRequest]):
    keyword = "http"
    writes = False
    sends_secrets = True

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        document, request, where = references.document, spec.data["http"], spec.at("http")
        url = request.get("url", "http://missing/")
        if "json" in request and "body" in request:
            document.report((*where, "body"), "`json` and `body` cannot go together; keep one", at_key=True)
        if not is_template(url) and not re.match(r"(?i)https?://[^/\s]", url):
            document.report((*where, "url"), "`url` must start with http:// or https:// and a host")
        uses = references.of(request, where, secrets=True)
        sent = {key: value for key, value in request.items() if key != "status"}
        host_is_fixed = not document.problems and _host_is_fixed(url)
        return LoadedKind(cls(sent, tuple(as_list(request.get("status"))), host_is_fixed), uses)

    def render(self, attempt: Attempt) -> RenderedRequest:
        return render_request(self, attempt.renderer())

    async def perform(self, rendered: RenderedRequest, attempt: Attempt) -> Result:
        reply = await attempt.perform(request_of(self, rendered))
        status, text = reply["http_status"], reply["text"]
        details = Details(http_status=status, headers=reply["headers"])
        if not is_accepted(reply, self.status):
            said = shorten(" ".join(text[:2000].split()), 300)
            message = f"HTTP {status} from {urlsplit(rendered['url']).hostname}: {said}".removesuffix(": ")
            raise Failure(Code.TASK_EXECUTION_FAILED, message, details=details)
        has_json_type = re.match(r"(?i)[^;]*[/+]json\s*(;|$)", reply["headers"].get("content-type", ""))
        is_json = bool(has_json_type and text.strip())
        output = parsed(text, details) if is_json or "schema" in rendered else text
        return Result(await conforming(output, rendered.get("schema")), details)


def _host_is_fixed(url: str) -> bool:
    """True if the author, or whoever set the environment, chose the host and no data can change it."""
    if not is_template(url) or re.match(r"(?i)https?://[^/?#{]+[/?#]", url):
        return True
    head = re.match(r"(?i)(https?://)?(\{\{[^}]*\}\}|[^/?#{])*([/?#]|$)", url)
    return bool(head and all(each[0] in ("env", "secrets") for each in compile_template(head[0]).references))
