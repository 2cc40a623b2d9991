"""What a user is told about a result, beside its status."""


class Note(str):
    """A change that the user did not ask for, in plain words.

    Fronts print and store it as text. Code that treats some notes differently looks at their type,
    never at their wording.
    """


class DeviceNote(Note):
    """The picture was enlarged on another device than the one chosen."""


CREDENTIALS_DROPPED = Note(
    "its Content Credentials (C2PA) were left out: they vouch only for the original file"
)
PROFILE_DROPPED = Note(
    "its colour profile is damaged or does not fit the picture, so it was left out"
)
METADATA_DROPPED = Note("some of its captions or camera details are damaged, so they were left out")
