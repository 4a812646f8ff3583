"""What the agent said before and after a turn, as evidence of how the turn was meant."""

from __future__ import annotations

from msgspec import Struct

from vaultmem.cues import shows


class Setting(Struct, frozen=True, kw_only=True):
    """What the turns around it say about a turn."""

    #: It is a task's specification, whose musts and nevers end with the task.
    specification: bool = False
    #: It holds a log or a quotation, which its words are likely to be about.
    pasted: bool = False
    #: The agent's turn before it, and how the one after it opens.
    proposed: str = ""
    reply: str = ""
    #: What the agent had asked to know, such as "where should uploads go".
    question: str = ""
    #: It opened by taking up a proposal, and may go on to say why.
    accepted: bool = False

    @property
    def answering(self) -> bool:
        """The agent had just asked or proposed something."""
        ending = self.proposed[-200:]
        return "?" in ending or "？" in ending

    @property
    def diagnosed(self) -> bool:
        """The agent went on to look for a fault, so the turn described one."""
        return shows("diagnosis", self.reply)

    @property
    def confirmed(self) -> bool:
        """The agent took it as settled."""
        return shows("confirmation", self.reply)

    @property
    def backed(self) -> bool:
        """Nothing suggests that the agent took it for a report."""
        return not self.reply or self.confirmed or self.replaced or self.answering

    @property
    def replaced(self) -> bool:
        """The agent went on to replace or remove something."""
        return shows("replacement", self.reply)
