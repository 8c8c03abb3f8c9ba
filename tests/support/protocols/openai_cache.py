"""Chat Completions with the prompt cache of GPT-5.6 and later, by the rules in its documentation.

A request writes at its last three marks and at its end. It reads the longest stored prefix that
ends exactly at one of its last 50 such places. A token is taken to be four characters.
"""

import json
from dataclasses import replace

from tests.support.protocols.openai import OpenAI

_MARK = "prompt_cache_breakpoint"


class CachingOpenAI(OpenAI):
    def understand(self, body):
        prefix, prefixes = json.dumps([body["model"], body.get("tools")]), []
        for message in body["messages"]:
            prefix += json.dumps([message["role"], message.get("tool_calls")])
            content = message.get("content") or ""
            for block in [{"text": content}] if isinstance(content, str) else content:
                prefix += block["text"]
                prefixes += [prefix] if _MARK in block else []
        prefixes.append(prefix)
        stored = vars(self.server).setdefault("cache", set())
        read = max((len(each) // 4 for each in prefixes[-50:] if each in stored), default=0)
        stored.update(prefixes[-4:])
        details = {"cached_tokens": read}
        self._usage = {"prompt_tokens": len(prefix) // 4, "prompt_tokens_details": details}
        return body

    def stream(self, say):
        super().stream(replace(say, usage=self._usage))
