# Builds the static page, tests it in Chromium, and publishes it to GitHub Pages.
name: Pages
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: pages
jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install what the actions need
        run: apt-get update -qq && apt-get install -qq -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: scripts/port web
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/web/site
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
