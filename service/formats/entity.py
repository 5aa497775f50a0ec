"""An entity as the files define it: a list, patterns or a built-in type."""

from dataclasses import dataclass, field

from hotroute.service.formats.regexes import Engine


@dataclass
class Entity:
    """What the files define under one name."""

    values: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each value's spellings, itself included."""
    patterns: dict[str, Engine] = field(default_factory=dict)
    """As they were written, each with the engine that it was written for."""
    type: str | None = None
    is_everywhere: bool = False
    """Whether its maker finds it in every intent, though no example marks it."""
    only_synonyms: bool = False
    """Whether its values are Rasa's synonyms alone, and so no list."""
    count: int = 0
    characters: int = 0

    def add(self, value: str, text: str) -> None:
        if value and text and text not in self.values.setdefault(value, {}):
            self.values[value][text] = None
            self.count, self.characters = self.count + 1, self.characters + len(text)
