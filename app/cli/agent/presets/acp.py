"""Any agent that speaks the Agent Client Protocol. `app.cli.acp.driver` stands between it and the runner."""

from app.cli.agent.presets.base import PROMPT, AnyCommand, Setting
from app.cli.streams.acp import AcpStream
from app.core.dibs_launcher import python_module


class Acp(AnyCommand):
    prompt = PROMPT
    can_ask = reports_cost = reports_when_interrupted = True

    def translator(self) -> AcpStream:
        return AcpStream()

    def argv(self, setting: Setting) -> list[str]:
        driver = python_module("app.cli.acp.driver")
        return [*driver, setting.conversation or "", self.program, *self.given]
