"""A model from Pydantic AI: pip install "pydantic-ai-slim[openai]"; python with_pydantic_ai.py openai-chat:MODEL"""

import sys

import pydantic_ai
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart

from turnchart.runtime import Agent, Runtime


class PydanticModel:
    def __init__(self, name):
        self.agent = pydantic_ai.Agent(name)

    def read(self, messages, schema):
        answer = pydantic_ai.NativeOutput(pydantic_ai.StructuredDict(schema, name="reading"), strict=True)
        return self.agent.run_sync(message_history=history(messages), output_type=answer).output

    def write(self, messages):
        return self.agent.run_sync(message_history=history(messages)).output


def history(messages):
    parts = {"system": SystemPromptPart, "user": UserPromptPart, "assistant": TextPart}
    return [
        (ModelResponse if each["role"] == "assistant" else ModelRequest)([parts[each["role"]](each["content"])])
        for each in messages
    ]


if __name__ == "__main__":
    with Runtime.open("agent.db", policy={"locale": "en"}) as runtime:
        agent = Agent(runtime, PydanticModel(sys.argv[1]), lambda _subject, text: print(text))
        for line in sys.stdin:
            agent.handle("me", line.strip())
