"""How the app presents itself to Windows and macOS."""

from neural_enlarge.pictures.file_types import PICTURE_EXTENSIONS

NAME = "Neural Enlarge"

# An alternate viewer is offered under "Open With" and takes drops, but is never the default.
_ALTERNATE = {"CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate"}
MAC_PROPERTIES = {
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Picture",
            "CFBundleTypeExtensions": sorted(extension[1:] for extension in PICTURE_EXTENSIONS),
            **_ALTERNATE,
        },
        {"CFBundleTypeName": "Folder", "LSItemContentTypes": ["public.folder"], **_ALTERNATE},
    ],
    "CFBundleExecutable": "neural-enlarge-gui",
    "LSApplicationCategoryType": "public.app-category.photography",
    "LSBackgroundOnly": False,  # PyInstaller sets it for a bundle that holds a console program
    "LSMinimumSystemVersion": "14.0",
    "NSHighResolutionCapable": True,
    "NSPrincipalClass": "NSApplication",
}


def windows_version(program: str, version: str) -> object:
    """What Explorer shows under a program's Properties."""
    from packaging.version import Version
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*Version(version).release, 0, 0, 0)[:4]
    texts = {
        "FileDescription": NAME,
        "FileVersion": version,
        "OriginalFilename": f"{program}.exe",
        "ProductName": NAME,
        "ProductVersion": version,
    }
    english_unicode = 0x0409, 0x04B0
    table = info.StringTable(
        "{:04X}{:04X}".format(*english_unicode),
        [info.StringStruct(*text) for text in texts.items()],
    )
    return info.VSVersionInfo(
        info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [
            info.StringFileInfo([table]),
            info.VarFileInfo([info.VarStruct("Translation", list(english_unicode))]),
        ],
    )
