"""Builds a docsify manual and a React site from npm's packages, as pages for `benchmarks.webs.loopback.Web`."""

import json
import shutil
import subprocess
from pathlib import Path

from benchmarks.webs.loopback import Reply

HERE = Path(__file__).parent


def install(folder):
    for name in ("package.json", "farm.jsx"):
        shutil.copy(HERE / name, folder)
    options = ["--loglevel=error", "--no-audit", "--no-fund", "--omit=peer", "--ignore-scripts"]
    subprocess.run(["npm", "install", *options], cwd=folder, check=True)
    bundle = ["node_modules/.bin/esbuild", "farm.jsx", "--bundle", "--minify", "--jsx=automatic", "--outfile=farm.js"]
    subprocess.run([*bundle, "--log-level=error"], cwd=folder, check=True)
    return folder


def served(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def docsify_site(folder, texts):
    """`texts` maps a name to the text of its chapter, which is at `/#/NAME`. The front page is named README."""
    chapters = {name: f"# On {name}\n\n{text}\n\n## More on {name}\n\nThat is all." for name, text in texts.items()}
    chapters["_sidebar"] = "\n".join(f"- [{name}]({name}.md)" for name in texts if name != "README")
    script = (folder / "node_modules/docsify/dist/docsify.min.js").read_bytes()
    return {f"/{name}.md": served(text, "text/markdown") for name, text in chapters.items()} | {
        "/docsify.js": served(script, "text/javascript"),
        "/": '<!doctype html><meta charset="utf-8"><title>Manual</title><link rel="stylesheet" href="/theme.css">'
        '<div id="app"></div><script>window.$docsify = {loadSidebar: true, subMaxLevel: 2}</script>'
        '<script src="/docsify.js"></script>',
    }


def react_site(folder, texts):
    """`texts` maps a name to the text of its page, which is at `/animals/NAME`. The front page is named farm."""
    data = {name: {"title": f"The {name}", "text": text} for name, text in texts.items()}
    data["animals"] = [name for name in texts if name != "farm"]
    return {f"/api/{name}.json": served(json.dumps(value), "application/json") for name, value in data.items()} | {
        "/farm.js": served((folder / "farm.js").read_bytes(), "text/javascript"),
        "*": '<!doctype html><meta charset="utf-8"><script defer src="/farm.js"></script><body>'
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
    }
