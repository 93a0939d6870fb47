#!/bin/sh
# From a table of made-up customers to decisions and a report, in the folder given.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

python "$examples/customers.py"
show maxmargin fit customers.csv --target left -o churn.model --report churn.html
show maxmargin explain churn.model new.csv --row 1
show maxmargin predict churn.model new.csv --reasons 2 -o calls.csv
show head -4 calls.csv
printf '\nThe report is %s/churn.html\n' "$PWD"
