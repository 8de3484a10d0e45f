#!/bin/sh
# What a careful person does for the result that Grid gives. Each echo marks the end of a phase, for the harness.
set -eu
name=$1 agent=$2 check=$3
repo=$PWD worktree=$HOME/worktrees/$name

git worktree add -q -b "$name" "$worktree" main
cd "$worktree"
GRID_STAGE=prepare sh "$agent"
GRID_STAGE=doing sh "$agent"
git add -A
git commit -qm "$name"
echo handed in

git merge -q --no-edit main >/dev/null
sh -c "$check"
git -C "$repo" merge -q --no-ff --no-edit "$name"
echo landed

GRID_STAGE=verify sh "$agent"
cd "$repo"
git worktree remove "$worktree"
git branch -qd "$name"
echo closed
