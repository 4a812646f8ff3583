"""Which of the sentences beside a claim go into its memory.

A memory is given to later sessions and may be shared with a team. So a neighbour needs a visible
tie to the claim: a reason that is left out costs less than a private remark that is taken for one.
"""

from __future__ import annotations

from itertools import pairwise

from vaultmem.cues.topics import topics
from vaultmem.extract.rules.clauses import Mood, Thought, is_particular, thoughts
from vaultmem.extract.sentence import Sentence
from vaultmem.reconcile.stance import telling

TALK = (Mood.STORY, Mood.TROUBLE)


def bearing_on(
    lead: list[Thought], group: list[Thought], rules: list[Thought], reply: str
) -> tuple[list[Thought], list[Thought]]:
    """`lead` and `group` without the remarks that merely stand next to the claim.

    The claim opens `group`. `rules` are the thoughts of it that are worth keeping by themselves.
    """
    kept = group[:1]
    for before, thought in pairwise(group):
        follows = before in kept and (_refers_back(thought) or says_instead(thought, before))
        if follows or thought in rules or _is_tied(thought, kept, reply):
            kept.append(thought)
    # "Make them longer" has its subject in what was said last.
    subject = lead[-1:] if group[0].has("anaphor") else []
    return [each for each in lead if each in subject or _is_tied(each, kept, reply)], kept


def says_instead(thought: Thought, refusal: Thought) -> bool:
    """As the second half of "No floats. Integer cents." does."""
    return thought.mood is Mood.CLAIM and not thought.has("stating") and refusal.has("turns_down")


def is_chat(sentence: Sentence, request: Sentence) -> bool:
    """Say whether it is no part of the request to remember that it follows. In doubt, it is."""
    said = thoughts(sentence)
    if any(each.mood not in TALK for each in said) or _refers_back(said[0]):
        return False
    if sentence.has("first_person") and request.has("first_person"):
        return False
    is_technical = is_particular(sentence) or topics(sentence.text)
    return not (is_technical or telling(sentence.text) & telling(request.text))


def _is_tied(thought: Thought, claims: list[Thought], reply: str) -> bool:
    terms = telling(thought.text)
    if any(thought.shares_sentence(each) or terms & telling(each.text) for each in claims):
        return True
    # The agent takes up what bears on the work, and the speaker's own news out of politeness.
    return bool(terms & telling(reply)) and not thought.has("first_person")


def _refers_back(thought: Thought) -> bool:
    reason = thought.clauses[0].has("reason")
    opens_reason = bool(reason and not reason.start())
    return opens_reason or (thought.has("anaphor") and not thought.has("first_person"))
