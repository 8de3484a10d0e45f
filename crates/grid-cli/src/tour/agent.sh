#!/bin/sh
# The tour's agent. It is a script and not a model, and uses only what any agent has: its worktree, its copy of the
# card, and the grid command.
set -eu

case $GRID_STAGE in
prepare)
  printf '\n## Plan\n\n1. Let greet.sh take a name.\n2. Test it.\n' >>"$GRID_CARD_PATH"
  ;;
doing)
  cat >greet.sh <<'END'
echo "Hello, ${1:-world}"
END
  cat >>test.sh <<'END'
test "$(sh greet.sh Grid)" = "Hello, Grid"
END
  note=$TMPDIR/note.md
  printf '## What changed\n\ngreet.sh greets the name it is given.\n\n## How to test\n\nsh test.sh\n' >"$note"
  grid execution finish --note "$note" && exit
  printf '\n## Needs your eyes\n\nnone\n\n## Assumptions\n\nWith no name it still greets the world.\n' >>"$note"
  grid execution finish --note "$note"
  ;;
verify)
  printf '\n## Verification\n\nsh greet.sh Grid printed: %s\n' "$(sh greet.sh Grid)" >>"$GRID_CARD_PATH"
  ;;
esac
