"""For MkDocs: make pages of the files at the repository's root, and mend the links to and from them."""

from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md", "NOTICE": "notice.md"}


class Doctests(griffe.Extension):
    """Griffe shows `>>>` lines as code only under the heading "Examples"."""

    def on_instance(self, *, obj, **_):
        if obj.docstring and ">>>" in obj.docstring.value:
            obj.docstring.value = obj.docstring.value.replace("Example:\n", "Examples:\n")


def on_files(files, config):
    for name, page in PAGES.items():
        text = (ROOT / name).read_text("utf-8")
        text = text.replace("](docs/", "](") if name.endswith(".md") else f"# Notice\n\n```text\n{text}```\n"
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown, **_):
    for name, page in PAGES.items():
        markdown = markdown.replace(f"](../{name}", f"]({page}").replace(f"]({name}", f"]({page}")
    return markdown
