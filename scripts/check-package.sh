#!/usr/bin/env bash
# Installs cotlab outside the checkout, from `npm pack` and from a git URL, and uses each install as a user would.
# The git install takes the last commit. Arguments go to `cotlab demo`, such as --limit 2 for a quick check.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export ONNXRUNTIME_NODE_INSTALL=skip

check() {
  local name=$1 source=$2
  shift 2
  echo "== Installed from $name"
  mkdir "$work/$name"
  cd "$work/$name"
  echo '{"private": true, "type": "module"}' >package.json
  npm install --no-audit --no-fund "$source"
  local cotlab=node_modules/.bin/cotlab
  $cotlab reproduce | grep curse-main
  $cotlab models list | grep qwen2.5-7b
  $cotlab demo "$@"
  $cotlab report --format html -o report.html
  grep -q easy-sums report.html

  cp node_modules/cotlab/examples/own-task-and-method.ts .
  "$root/node_modules/.bin/tsc" --strict --module nodenext --target es2023 --skipLibCheck \
    --typeRoots "$root/node_modules/@types" --types node own-task-and-method.ts
  node own-task-and-method.js smollm2-135m | grep rule-first
}

tarball=$(cd "$root" && npm pack --silent --pack-destination "$work" | tail -n 1)
check pack "$work/$tarball" "$@"
check git "git+file://$root" "$@"
echo "Both installs work."
