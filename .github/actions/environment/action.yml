name: Environment
description: Python, and a .venv that already has the small CPU build of torch
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - shell: bash
      run: |
        python3 -m venv .venv
        .venv/bin/pip install "$(grep ^torch requirements.txt)" \
          --index-url https://download.pytorch.org/whl/cpu
