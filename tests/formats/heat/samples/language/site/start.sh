#!/bin/sh
echo "${1:-none}" $$ %{x} \
  done
