"""Errors in OpenAI's shape, with the status that its clients expect."""

import sys
from typing import Any

from starlette.responses import JSONResponse

from ponder.agents.errors import BadInput, Problem, StoreError, crash_report
from ponder.agents.text.api_keys import without_keys

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
DO_NOT_RETRY = {"x-should-retry": "false"}
"""OpenAI's clients would otherwise pay twice more for a turn that has had its retries."""


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(without_keys(message))
        self.status, self.code, self.param, self.headers = status, code, param, headers

    @property
    def body(self) -> dict[str, Any]:
        usual = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, usual)
        fields = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        return {"error": fields}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, self.headers)


def invalid(message: str, param: str | None = None) -> ApiError:
    return ApiError(400, "invalid_request", message, param)


def of_problem(problem: Problem) -> ApiError:
    """A provider's 401 or 404 is not passed on, as the client would blame its own key or model."""
    status, code = {
        "declined": (400, "content_filter"),
        "refused": (400, "refused_by_model"),
        "too_long": (400, "context_length_exceeded"),
        "no_quota": (429, "insufficient_quota"),
        None: (502, "turn_failed"),
    }[problem.kind]
    return ApiError(status, code, str(problem), headers=DO_NOT_RETRY)


def of_exception(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case BadInput():
            return invalid(str(error))
        case StoreError():
            return ApiError(503, "store_error", str(error))
    print(crash_report(error), file=sys.stderr, flush=True)
    return ApiError(500, "bug", "ponder has a bug. Its output says more.", headers=DO_NOT_RETRY)
