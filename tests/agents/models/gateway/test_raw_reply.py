import json

from ponder.agents.models.gateway.raw_reply import RawReply


def test_only_plain_pieces_of_text_that_came_together_are_joined():
    choices = [{"delta": {"content": text}} for text in ("a", "b", "b", "c")]
    choices += [
        {"delta": {"content": "d"}, "logprobs": {"content": []}},
        {"delta": {"content": "e"}},
    ]
    choices += [{"delta": {"content": "f", "reasoning": "hm"}}, {"delta": {"content": "g"}}]
    choices += [{"delta": {"content": "h"}, "finish_reason": "stop"}]
    raw = RawReply()
    raw.content_type = "text/event-stream"
    sent = "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices)
    read = [json.loads(line[5:]) for line in raw.received(sent.encode()).splitlines() if line]
    texts = [each["choices"][0]["delta"]["content"] for each in read]
    assert texts == ["ab", "bc", "d", "e", "f", "g", "h"]
