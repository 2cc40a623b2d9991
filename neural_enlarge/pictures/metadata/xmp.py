"""XMP packets: editing and joining them, and removing what is stale or tells a place."""

import hashlib
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from xml.dom import expatbuilder, minidom
from xml.parsers.expat import ExpatError

PREVIEWS = re.compile(r"\b(?:Thumbnails|GImage:)")
# Also what points to the gain maps, depth maps, videos and credentials beside the source's pixels.
ATTACHMENTS = re.compile(
    PREVIEWS.pattern + r"|\b(?:(?:hdrgm|HDRGainMap|apdi|G?Container|GDepth|GAudio|Device):"
    r"|dcterms:provenance|MotionPhoto|MicroVideo)"
)
STALE = re.compile(ATTACHMENTS.pattern + r"|\bHasExtendedXMP")
PLACE = re.compile(
    r"gps|loca(?:tion|lity)|latitude|longt?itude|altitude|coordinates|country|province|makernote"
    r"|(?-i:City|(?:Lat|Lon|Lng|LAT|LON)\b)"
    r"|\b(?:city|geo(?!m)|(?:state|lat|lon|lng|place|coverage)\b)",
    re.IGNORECASE,
)
_PACKET = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF></x:xmpmeta>'
)


class Fields:
    """The simple values at any depth under an element, be they attributes or elements."""

    def __init__(self, element: minidom.Element) -> None:
        self._nodes: dict[str, minidom.Attr | minidom.Text] = {}
        for node in (element, *element.getElementsByTagName("*")):
            self._nodes |= {attribute.name: attribute for attribute in node.attributes.values()}
            if len(node.childNodes) == 1 and isinstance(node.firstChild, minidom.Text):
                self._nodes[node.tagName] = node.firstChild

    def __contains__(self, name: str) -> bool:
        return name in self._nodes

    def __getitem__(self, name: str) -> str:
        return self._nodes[name].nodeValue.strip()

    def __setitem__(self, name: str, value: str | float) -> None:
        """Only a field that is there already is set."""
        if name in self._nodes:
            text = value if isinstance(value, str) else f"{value:.6f}".rstrip("0").rstrip(".")
            self._nodes[name].nodeValue = text

    def numbers(self, *names: str) -> list[float]:
        texts = (self[name] for name in names)
        return [float(Fraction(text) if "/" in text else text) for text in texts]

    def update(self, names: Iterable[str], values: Iterable[float]) -> None:
        for name, value in zip(names, values, strict=True):
            self[name] = value


def edited(packet: bytes, edit: Callable[[minidom.Document], object]) -> bytes:
    if (document := _parse(packet)) is None:
        return packet
    edit(document)
    return _to_bytes(document)


def remove(element: minidom.Element) -> None:
    if element.parentNode:
        element.parentNode.removeChild(element)


def remove_item(element: minidom.Element) -> None:
    """Remove the list item that holds the element."""
    item = element
    while item.tagName != "rdf:li" and isinstance(item.parentNode, minidom.Element):
        item = item.parentNode
    remove(item if item.tagName == "rdf:li" else element)


def without(packet: bytes, names: re.Pattern[str]) -> bytes | None:
    """The packet without the properties that match, at any depth. None if it is not XML."""
    document = _parse(packet)
    if document is None:
        return None
    removed = False
    pending = list(_children(document))
    while pending:
        element = pending.pop()
        for name in list(element.attributes.keys()):
            if names.search(name) and not name.startswith("xmlns"):
                element.removeAttribute(name)
                removed = True
        for child in _children(element):
            if names.search(child.tagName):
                element.removeChild(child)
                removed = True
            else:
                pending.append(child)
    if not removed:
        return packet
    _drop_unused_namespaces(document)
    return _to_bytes(document)


def merged(packet: bytes | None, extra: bytes) -> bytes:
    """One packet with the descriptions of both."""
    document, other = _parse(packet or b""), _parse(extra)
    targets = document.getElementsByTagName("rdf:RDF") if document else None
    if not (document and other and targets):
        return packet or extra
    for source in other.getElementsByTagName("rdf:RDF"):
        for description in _children(source):
            for name, value in source.attributes.items():
                if not description.hasAttribute(name):
                    description.setAttribute(name, value)
            targets[0].appendChild(document.importNode(description, True))
    return _to_bytes(document)


def packet_of(namespaces: dict[str, str], properties: str) -> bytes:
    declared = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in namespaces.items())
    description = f'<rdf:Description rdf:about=""{declared}>{properties}</rdf:Description>'
    return _PACKET.format(description).encode()


def pointer_to(extension: bytes) -> tuple[bytes, bytes]:
    """The name of a JPEG's extended XMP, and a packet that refers to it."""
    name = hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()
    pointer = f"<xmpNote:HasExtendedXMP>{name}</xmpNote:HasExtendedXMP>"
    return name.encode(), packet_of({"xmpNote": "http://ns.adobe.com/xmp/note/"}, pointer)


def _parse(packet: bytes) -> minidom.Document | None:
    if b"<!DOCTYPE" in packet:
        return None
    try:
        # Writers often leave a prefix undeclared, so names are taken as they are spelled.
        document = expatbuilder.parseString(packet.strip(b"\0 \t\r\n"), namespaces=False)
        document.normalize()  # recurses, as writing will
    except ExpatError, LookupError, ValueError, RecursionError:
        return None
    return document


def _children(node: minidom.Element | minidom.Document) -> list[minidom.Element]:
    return [child for child in node.childNodes if isinstance(child, minidom.Element)]


def _drop_unused_namespaces(document: minidom.Document) -> None:
    """Some viewers look for a gain map as soon as they see its namespace."""
    elements = document.getElementsByTagName("*")
    names = [name for e in elements for name in (e.tagName, *e.attributes.keys())]
    used = {name.partition(":")[0] for name in names}
    for element in elements:
        for name in list(element.attributes.keys()):
            if name.startswith("xmlns:") and name[6:] not in used:
                element.removeAttribute(name)


def _to_bytes(document: minidom.Document) -> bytes:
    return "".join(node.toxml() for node in document.childNodes).encode()
