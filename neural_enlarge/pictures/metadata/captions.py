"""IPTC and PNG text as XMP, for formats that have no place of their own for them."""

import re
from collections import defaultdict
from html import escape

from neural_enlarge.pictures.metadata import iptc, xmp

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "png": "http://ns.exiftool.org/PNG/PNG/1.0/",
}
_FROM_IPTC = {
    5: "dc:title", 15: "photoshop:Category", 25: "dc:subject", 40: "photoshop:Instructions",
    55: "photoshop:DateCreated", 80: "dc:creator", 85: "photoshop:AuthorsPosition",
    90: "photoshop:City", 92: "Iptc4xmpCore:Location", 95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode", 101: "photoshop:Country",
    103: "photoshop:TransmissionReference", 105: "photoshop:Headline", 110: "photoshop:Credit",
    115: "photoshop:Source", 116: "dc:rights", 120: "dc:description",
    122: "photoshop:CaptionWriter",
}  # fmt: skip
_IMPLIED = (0, 60, 62, 63)  # the record's version, and times that EXIF has too
_FROM_TEXT = {
    "Title": "dc:title",
    "Author": "dc:creator",
    "Description": "dc:description",
    "Copyright": "dc:rights",
}
_LISTS = {"dc:subject": "Bag", "dc:creator": "Seq"}
_TRANSLATED = ("dc:title", "dc:description", "dc:rights")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def decoded(text: bytes) -> str:
    """Text whose encoding is not recorded: UTF-8 where it is valid as that, else Latin-1."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


def fits_xmp(records: bytes) -> bool:
    numbers = (number for (record, number), _, _ in iptc.datasets(records) if record == 2)
    return all(number in _FROM_IPTC or number in _IMPLIED for number in numbers)


def added_to_xmp(
    packet: bytes | None, records: bytes | None, text: tuple[tuple[str, str], ...]
) -> bytes | None:
    """The packet with each caption that it does not have already."""
    values = defaultdict(list)
    for (record, number), _, data in iptc.datasets(records or b""):
        if record == 2 and number in _FROM_IPTC:
            value = decoded(data)
            if number == 55:
                value = f"{value[:4]}-{value[4:6]}-{value[6:8]}"
            values[_FROM_IPTC[number]].append(value)
    for key, value in text:
        name = re.sub(r"[^A-Za-z0-9_]|^(?![A-Za-z])", "_", key)
        values[_FROM_TEXT.get(key, f"png:{name}")].append(value)
    missing = [name for name in values if name.encode() not in (packet or b"")]
    if not missing:
        return packet
    properties = "".join(f"<{name}>{_content(name, values[name])}</{name}>" for name in missing)
    used = {prefix: _NAMESPACES[prefix] for prefix in (name.split(":")[0] for name in missing)}
    return xmp.merged(packet, xmp.packet_of(used, properties))


def _content(name: str, values: list[str]) -> str:
    values = [escape(_NOT_IN_XML.sub("", value), quote=False) for value in values]
    if kind := _LISTS.get(name):
        return f"<rdf:{kind}>{''.join(f'<rdf:li>{v}</rdf:li>' for v in values)}</rdf:{kind}>"
    text = "\n".join(values)
    if name in _TRANSLATED:
        return f'<rdf:Alt><rdf:li xml:lang="x-default">{text}</rdf:li></rdf:Alt>'
    return text
