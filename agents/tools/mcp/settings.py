"""An `[mcp.NAME]` table."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ponder.agents.models.settings import Settings, VariableName


class McpSettings(Settings):
    command: str | None = None
    args: list[str] = []
    cwd: str | None = None
    env: dict[str, str] = {}
    env_file: str | None = None
    pass_env: list[VariableName] = []
    url: str | None = None
    transport: Literal["http", "sse"] = "http"
    headers: dict[str, str] = {}
    api_key_env: VariableName | None = None
    allow: list[str] = []
    timeout: float = Field(default=60, gt=0)
    max_time: float = Field(default=3600, gt=0)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://", "${env:")):
            raise ValueError("must start with http:// or https://")
        return url

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a command or a url")
        if self.command and (self.headers or self.transport != "http"):
            raise ValueError("headers and transport go with a url, not with a command")
        if self.url and (self.cwd or self.env_file):
            raise ValueError("cwd and env_file go with a command, not with a url")
        if self.api_key_env and "authorization" in map(str.lower, self.headers):
            raise ValueError("takes api_key_env or an Authorization header, not both")
        return self
