"""OpenAI's Responses API: typed events about items of output, which all come again at the end."""

import json

from tests.support.protocols.handler import json_format, said
from tests.support.protocols.openai import OpenAI

ENCRYPTED = "c2VhbGVk"


class Responses(OpenAI):
    model, base, route = "openai/responses/{}", "/v1", "/v1/responses"

    def understand(self, body):
        messages = [said("system", body["instructions"])] if body.get("instructions") else []
        for item in body["input"]:
            if item["type"] == "message":
                messages.append(said(item["role"], _text(item["content"])))
            elif item["type"] == "function_call":
                call = (item["call_id"], item["name"], json.loads(item["arguments"]))
                words = messages.pop()["content"] if messages[-1]["role"] == "assistant" else None
                messages.append(said("assistant", words, [call]))
            elif item["type"] == "function_call_output":
                messages.append(said("tool", _text(item["output"]), call_id=item["call_id"]))
        request = body | {"messages": messages}
        if shape := body.get("text", {}).get("format"):
            request["response_format"] = json_format(shape.get("schema"))
        return request

    def event(self, data):
        self.write(f"event: {data['type']}\ndata: {json.dumps(data)}\n\n")

    def begin(self):
        self._output, self._closed = [], 0
        self.event({"type": "response.created", "response": self._response("in_progress")})
        for word in self.say.pieces(self.say.commentary):
            self.word(word, "commentary")
        self._close_items()

    def think(self, text):
        """A summary comes only if it was asked for, and the state only if nothing is stored."""
        item = {"id": "rs_1", "type": "reasoning", "summary": []}
        place = self._add(item)
        if self.sent.get("reasoning", {}).get("summary"):
            kind = "response.reasoning_summary_text.delta"
            self.event({"type": kind, "summary_index": 0, "delta": text} | place)
            item["summary"] = [{"type": "summary_text", "text": text}]
        if self.sent.get("store") is False:
            item["encrypted_content"] = ENCRYPTED

    def word(self, text, phase="final_answer"):
        if not self._output or self._output[-1].get("phase") != phase:
            part = {"type": "output_text", "text": "", "annotations": []}
            item = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
            item |= {"phase": phase, "content": [part]}
            self._text_place = self._add(item) | {"content_index": 0}
        self._output[-1]["content"][0]["text"] += text
        self.event({"type": "response.output_text.delta", "delta": text} | self._text_place)

    def call(self, index, id, name, arguments):
        item = {"id": f"fc_{index}", "type": "function_call", "call_id": id, "name": name}
        place = self._add(item | {"arguments": ""})
        self.event({"type": "response.function_call_arguments.delta", "delta": arguments} | place)
        self._output[-1]["arguments"] = arguments

    def end(self, finish):
        self._close_items()
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        usage |= {"input_tokens_details": {"cached_tokens": 60}}
        usage |= {"output_tokens_details": {"reasoning_tokens": 5}}
        response = self._response("completed") | {"usage": usage}
        self.event({"type": "response.completed", "response": response})

    def _close_items(self):
        for index, item in enumerate(self._output[self._closed :], self._closed):
            self.event({"type": "response.output_item.done", "output_index": index, "item": item})
        self._closed = len(self._output)

    def _add(self, item):
        place = {"output_index": len(self._output)}
        self.event({"type": "response.output_item.added", "item": item} | place)
        self._output.append(item)
        return place | {"item_id": item["id"]}

    def _response(self, status):
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.sent["model"]}
        return head | {"status": status, "output": self._output}


def _text(content):
    return content if isinstance(content, str) else "\n\n".join(part["text"] for part in content)
