"""A model from LangChain: pip install langchain-openai; python with_langchain.py MODEL"""

import sys

from langchain_openai import ChatOpenAI

from turnchart.runtime import Agent, Runtime


class LangChainModel:
    def __init__(self, chat_model):
        self.chat_model = chat_model

    def read(self, messages, schema):
        return self.chat_model.with_structured_output(schema | {"title": "reading"}, strict=True).invoke(messages)

    def write(self, messages):
        return self.chat_model.invoke(messages).text


if __name__ == "__main__":
    with Runtime.open("agent.db", policy={"locale": "en"}) as runtime:
        agent = Agent(runtime, LangChainModel(ChatOpenAI(model=sys.argv[1])), lambda _subject, text: print(text))
        for line in sys.stdin:
            agent.handle("me", line.strip())
