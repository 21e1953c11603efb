"""The small words that sentences have and tags lack. Length and punctuation serve for other languages."""

import re


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


INDEFINITE = _words(
    "a an this there she he it they ein eine einem einen einer eines dieses diese un une ce cette il elle "
    "una uno unos unas esta questa questo um uma een ett egy bir "
    "это seorang seekor sebuah một एक ένα ένας μια"
)
"""Indefinite articles, demonstratives and pronouns, with which a caption often starts."""
VERBS = _words(
    "is are was were has have shows ist sind est sont está están hay è sono há é zijn är jest są się jsou "
    "sedang yang đang है हैं είναι"
)
CONJUNCTIONS = _words(
    "and with while which who but und mit während et avec qui y con que e com met och og "
    "и \u0441 z ve dan và और και"
)
DEFINITE = _words("the her his their its der die das dem den des le la les el los las gli os het")
PREPOSITIONS = _words(
    "in on at of by to from near over under through into onto across along against behind beside between "
    "im am auf vor bei von zu sur dans sous devant de du au en sobre del al su sul nel di da em no na op "
    "på i w nad pod przy v в на \u0443 за под di ke trên trong في على من مع על עם של में पर στο στην"
)
SMALL = INDEFINITE | VERBS | CONJUNCTIONS | DEFINITE | PREPOSITIONS
ROMAJI_PARTICLES = _words("no na ni de wa wo ga ka mo to e")
"""Of Japanese titles in Latin letters. Some are small words of other languages."""

_MEASURED = "一[个個位只隻名张張幅条條群辆輛座片杯朵对對]"
UNSPACED_SENTENCE = re.compile(f"{_MEASURED}|正在|是|です|ます|[てで]いる|がある|있[다는습]|입니다|กำลัง")
"""Measure words and verb endings, for scripts whose words cannot be looked up one by one."""
UNSPACED_PARTICLES = re.compile("[的在着著里裡がをにで]")
UNSPACED_OPENER = re.compile(f"{_MEASURED}|[这這]|[图圖][中片像]|[画畫]面|照片[中里]|この|これ")

_HAN = re.compile("[\u3400-\u9fff]")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_KATAKANA_WORD = re.compile("[\u30a0-\u30ff]+")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_WORDS_PER_MATCH = ((_HAN, 0.6), (_HIRAGANA, 0.4), (_KATAKANA_WORD, 1.0), (_SOUTHEAST_ASIAN, 0.22))


def spaced_words(text: str) -> list[str]:
    return [word.strip("\"'*.!?()\u201c\u201d") for word in text.split() if any(map(str.isalnum, word))]


def word_count(text: str) -> float:
    """An estimate where the script puts no spaces between words."""
    if text.isascii():
        return len(spaced_words(text))
    unspaced = sum(len(pattern.findall(text)) * share for pattern, share in _WORDS_PER_MATCH)
    return unspaced + len(spaced_words(UNSPACED.sub(" ", text)))
