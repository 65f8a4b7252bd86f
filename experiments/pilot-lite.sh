#!/bin/sh
# G-EvoMAC against its controls, on the pilot. Run it from the project's root; running it again carries on.
exec pokegym run --suite lite --trials 3 --resolution 128x72 --workers 2 --out runs/pilot-lite \
    --agent g-evomac \
    --agent zero-shot \
    --agent zero-shot,temperature=1 \
    --agent v-gps \
    --agent g-evomac,selector=random \
    --agent zero-shot,configuration=experiments/fixed/lift.json \
    --agent zero-shot,configuration=experiments/fixed/vary.json \
    --agent zero-shot,configuration=experiments/fixed/break-away.json \
    --agent zero-shot,configuration=experiments/fixed/all-three.json
