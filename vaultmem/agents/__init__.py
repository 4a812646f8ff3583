"""A transcript reader and an installer for each coding agent."""

from vaultmem.agents.discovery import find_transcripts, recorded_folders
from vaultmem.agents.registry import instruction_files
from vaultmem.agents.transcripts import Batch, read_transcript

__all__ = ["Batch", "find_transcripts", "instruction_files", "read_transcript", "recorded_folders"]
