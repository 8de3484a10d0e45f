#!/bin/sh
# by-hand.sh, with the least git that Grid's promises take: a snapshot wherever work could be lost or could have changed,
# checks in a worktree of their own, and a receipt. It keeps no state, and reads no diff.
set -eu
name=$1 agent=$2 check=$3
repo=$PWD worktree=$HOME/worktrees/$name checks=$HOME/checks index=$HOME/index

look() {
  git rev-parse HEAD main >/dev/null
  GIT_INDEX_FILE=$index git add -A
  tree=$(GIT_INDEX_FILE=$index git write-tree)
}

turn() {
  look
  GRID_STAGE=$1 sh "$agent"
  look
}

git worktree add -q -b "$name" "$worktree" main
cd "$worktree"
cp -p "$repo/.git/worktrees/$name/index" "$index"
turn prepare
turn doing
snapshot=$(git commit-tree -m Snapshot -p HEAD "$tree")
git update-ref "refs/kept/$name" "$snapshot"
echo handed in

look
git add -A
git commit -qm "$name"
look
merged=$(git merge-tree --write-tree main HEAD)
[ "$merged" = "$(git merge-tree --write-tree main "$snapshot")" ]
merge=$(git commit-tree -m "Merge $name" -p main -p HEAD "$merged")
[ -d "$checks" ] || git worktree add -q --detach "$checks" "$merge"
git -C "$checks" checkout -qf --detach "$merge"
git -C "$checks" clean -ffdq
(cd "$checks" && sh -c "$check")
git notes add -m Receipt "$merge"
git -C "$repo" merge -q --ff-only "$merge"
echo landed

turn verify
cd "$repo"
git worktree remove "$worktree"
git branch -qd "$name"
echo closed
