"""The ordinary ways of saving one text."""

import codecs

SAVINGS = {
    "utf-8": lambda text: text.encode(),
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "gb18030": lambda text: text.encode("gb18030"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gb18030-crlf": lambda text: text.replace("\n", "\r\n").encode("gb18030"),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
}
