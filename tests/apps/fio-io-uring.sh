#!/bin/bash
# fio.sh with the io_uring engine, which many hosts disable.
engines=(io_uring)
. "$(dirname "$0")/fio.sh"
