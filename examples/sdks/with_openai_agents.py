"""A model from the OpenAI Agents SDK, on asyncio: pip install openai-agents; python with_openai_agents.py MODEL"""

import asyncio
import sys

import agents
from openai import AsyncOpenAI

from turnchart.runtime import AsyncAgent, AsyncRuntime


class AgentsModel:
    def __init__(self, name):
        self.model = agents.OpenAIChatCompletionsModel(name, AsyncOpenAI())

    async def read(self, messages, schema):
        strict = {"type": "json_schema", "json_schema": {"name": "reading", "strict": True, "schema": schema}}
        return await self.run(messages, model_settings=agents.ModelSettings(extra_body={"response_format": strict}))

    async def write(self, messages):
        return await self.run(messages)  # Your own tools can go here.

    async def run(self, messages, **options):
        agent = agents.Agent("coach", instructions=messages[0]["content"], model=self.model, **options)
        # Tracing would upload what the user wrote.
        config = agents.RunConfig(tracing_disabled=True)
        return (await agents.Runner.run(agent, messages[1:], run_config=config)).final_output


async def main(name):
    async with AsyncRuntime.open("agent.db", policy={"locale": "en"}) as runtime:
        agent = AsyncAgent(runtime, AgentsModel(name), lambda _subject, text: print(text))
        while line := await asyncio.to_thread(sys.stdin.readline):
            await agent.handle("me", line.strip())


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
