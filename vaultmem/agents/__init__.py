"""A transcript reader and an installer for each coding agent."""

from vaultmem.agents.registry import instruction_files
from vaultmem.agents.transcripts import Batch, find_transcripts, read_transcript, recorded_folders

__all__ = ["Batch", "find_transcripts", "instruction_files", "read_transcript", "recorded_folders"]
