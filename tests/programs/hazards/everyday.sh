#!/usr/bin/env bash
# A little of what people do in a login shell: pipes, signals, a build and a commit.
set -eu
trap 'echo trapped' USR1
kill -USR1 $$
yes | head -n 2 | sort -u
(exit 3) || echo "subshell $?"
ls /proc/self/fd
exec 3<&0 <&-
cat <(echo substituted)
exec <&3

mkdir project && cd project
echo 'int twice(int value) { return 2 * value; }' >twice.c
echo 'int twice(int); int main(void) { return twice(21); }' >main.c
printf 'main: main.o twice.o\n' >Makefile
make --silent --jobs=2 CC=gcc CFLAGS='-O2 -flto' LDFLAGS=-flto
./main || echo "main $?"

export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.invalid,DATE='2020-01-01T00:00:00Z'}
git init --quiet --initial-branch=main
git add ./*.c Makefile
git commit --quiet --message=Start
git gc --quiet
git clone --quiet --no-local . ../copy
git -C ../copy log --stat
