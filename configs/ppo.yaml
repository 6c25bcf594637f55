# Nothing but the defaults, which ppo-moves.yaml spells out.
version: 2
algorithm: ppo
