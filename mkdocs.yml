# Zensical builds the site from this file: `make docs`.
site_name: jquat
site_description: Differentiable rotations for JAX
use_directory_urls: false  # so that the site also opens from disk

theme:
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, toggle: {icon: lucide/moon, name: Switch to dark mode}}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, toggle: {icon: lucide/sun, name: Switch to light mode}}

extra:
  polyfills: [assets/iframe-worker.js]  # or the offline search would fetch it from a CDN

extra_css: [assets/site.css]
extra_javascript: [assets/site.js]

validation:
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - pymdownx.snippets: {check_paths: true}
  - toc: {permalink: true}

plugins:
  - search:
      # Split names at underscores, so that "xyzw" finds from_xyzw. SciPy's as_* stay whole: "as" is on every page.
      separator: '[\s\-,:!=\[\]()\\"`/]+|\.(?!\d)|(?<!\bas)_'
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list  # a table is too wide for a phone
            members_order: __all__
            separate_signature: true
            show_root_full_path: true  # so that a search for jquat.slerp finds it
            show_object_full_path: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - tasks.md
  - gallery.md
  - Guide:
      - conventions.md
      - derivatives.md
      - choosing.md
      - states.md
      - control.md
      - Optimal control: optimal_control.md
      - mpc.md
      - nan.md
      - scale.md
      - recipes.md
      - migrating.md
      - mujoco.md
  - Benchmarks:
      - benchmarks.md
      - benchmark_tables.md
  - Examples:
      - examples/estimation.md
      - examples/control.md
      - examples/learning.md
  - Reference:
      - reference/algebra.md
      - reference/forms.md
      - reference/differences.md
      - reference/motion.md
      - reference/estimation.md
      - jquat.manifold: reference/manifold.md
      - jquat.optim: reference/optim.md
      - jquat.rigid_body: reference/rigid_body.md
      - jquat.pose: reference/pose.md
      - jquat.mju: reference/mju.md
      - jquat.typing: reference/typing.md
  - Experiments:
      - experiments/phase_lag.md
      - experiments/gyro_fit.md
      - experiments/geometry.md
      - experiments/spline_fit.md
      - experiments/slew.md
      - experiments/fastest_slew.md
      - experiments/quadrotor.md
      - experiments/learned_control.md
      - experiments/mjx_at_rest.md
      - recordings.md
  - contributing.md
