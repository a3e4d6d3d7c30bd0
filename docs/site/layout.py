"""An MkDocs hook. The site has the repository's layout, so the same relative links work in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

PUBLISHED = (
    "README.md",
    "docs/*.*",
    "docs/site/*.css",
    "examples/README.md",
    "examples/*/*.yaml",
    "results/*.json",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = Path(config.docs_dir).parent
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = (path.relative_to(root) for pattern in PUBLISHED for path in sorted(root.glob(pattern)))
    own = [File(str(path), str(root), config.site_dir, config.use_directory_urls) for path in paths]
    return Files([*own, *theme])
