# The default run. It names no datasets, so it needs no files and no network: ecs, constraints and the two
# idealised figures are true reproductions, and the gridded analyses use a seeded synthetic archive.
# docs/config.md lists every key. `climrepro init` writes a starter for your own data.
results: results
seed: 2021
