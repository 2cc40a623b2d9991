#!/bin/sh
# Adds the app to your menu, to "Open with" and to ~/.local/bin. It keeps running from this folder.
set -eu

app=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
data=${XDG_DATA_HOME:-$HOME/.local/share}
bin=$HOME/.local/bin
entry=$data/applications/neural-enlarge.desktop
icon=$data/icons/hicolor/512x512/apps/neural-enlarge.png

# Whether a command is a link to this or another copy of the app, and not, say, pip's script.
is_ours() {
    target=$(readlink "$1") && { [ -d "${target%/*}/_internal" ] || [ ! -e "$1" ]; }
}

case ${1:-} in
"")
    mkdir -p "$bin" "${entry%/*}" "${icon%/*}"
    for name in neural-enlarge neural-enlarge-gui; do
        if [ -e "$bin/$name" ] && ! is_ours "$bin/$name"; then
            echo "Left $bin/$name alone: it belongs to another installation." >&2
        else
            ln -sf "$app/$name" "$bin/$name"
        fi
    done
    cp "$app/neural-enlarge.png" "$icon"
    # A desktop entry escapes once for its quotes and once for being a string.
    quoted=$(printf %s "$app" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    {
        grep -v '^Exec=' "$app/neural-enlarge.desktop"
        printf 'Exec="%s/neural-enlarge-gui" %%F\n' "$quoted"
    } >"$entry"
    echo "Installed. If you move $app, run this again."
    ;;
--remove)
    for name in neural-enlarge neural-enlarge-gui; do
        if is_ours "$bin/$name"; then rm "$bin/$name"; fi
    done
    rm -f "$entry" "$icon"
    echo "Removed. You can now delete $app."
    ;;
*)
    echo "usage: $0 [--remove]" >&2
    exit 2
    ;;
esac

if command -v update-desktop-database >/dev/null && [ -d "${entry%/*}" ]; then
    update-desktop-database "${entry%/*}"
fi
