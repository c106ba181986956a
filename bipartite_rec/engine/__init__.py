"""The loops over arrays that several tasks share, and their runner. Nothing here knows a graph or an id.

- `lists` turns scores into users' lists, and is the place to start. It takes sparse scores from `products`,
  which uses `formulas` and `hubs`, and dense ones from `lanes` and `lane_ranking`. Both choose their best by
  `top_n`.
- `csr` and `buffers` hold the arrays that kernels take, `jit` compiles kernels, and `runner` spreads them
  over threads or a cluster. `serial_blas` keeps NumPy's own threads out of its way.
- `simd`, `lane_values` and `search_lanes` hold the vector operations, all written by means of `emitter`.
"""
