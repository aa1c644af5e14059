#!/bin/sh
# properties = {properties}
({exec_job}) && touch "$CLIMREPRO_FINISHED"
