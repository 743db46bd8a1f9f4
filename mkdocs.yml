site_name: jquat
site_description: Differentiable rotations for JAX
use_directory_urls: false  # so that the site also opens from disk

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.snippets: {check_paths: true}
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            members_order: __all__
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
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
      - nan.md
      - scale.md
      - recipes.md
      - migrating.md
      - mujoco.md
      - benchmarks.md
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
      - experiments/quadrotor.md
      - experiments/learned_control.md
      - experiments/mjx_at_rest.md
      - recordings.md
  - contributing.md
