"""What counts as a word, also in scripts that put no spaces between words."""

import re

from icu4py.breakers import WordBreaker

# Thai, Lao, Burmese, Khmer, kana and Chinese characters.
UNSPACED_LETTER = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff]"
)
_UNSPACED = re.compile(UNSPACED_LETTER)


def with_spaces(text: str) -> str:
    """The text with a space before each word, if it is written in a script that has none.

    ICU's dictionaries find the words. A text that only quotes a few such letters stays as it is.
    """
    if text.isascii() or len(_UNSPACED.findall(text)) <= len(text.split()):
        return text
    # Punctuation stays attached to the word before it, as it does in English.
    return "".join(f" {part}" if part[0].isalnum() else part for part in WordBreaker(text, "und"))


def split_words(text: str) -> list[str]:
    return with_spaces(text).split()
