"""Sphinx settings. The build needs no network, so it links to no other project's pages."""

from sphinx_gallery.sorting import ExplicitOrder

import skhomog

project = "skhomog"
copyright = "2026, the skhomog developers"
version = release = skhomog.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]

autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"
numpydoc_show_class_members = False

html_title = f"skhomog {version}"  # short enough for a phone
html_theme = "pydata_sphinx_theme"
html_show_sourcelink = False
html_theme_options = {"navigation_with_keys": False, "show_toc_level": 2}
html_sidebars = {"index": [], "api": ["sidebar-nav-bs"]}

# One example for each of the guide's jobs, in its order.
JOBS = (
    "drift_between_months repeated_subjects sign_off_a_migration error_on_new_data explain_a_fall "
    "monitor_a_year date_a_change compare_models sample_size files_larger_than_memory "
    "monitor_from_a_shell"
)
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "ignore_pattern": r"quickstart\.py",
    "within_subsection_order": ExplicitOrder([*(f"plot_{job}.py" for job in JOBS.split()), "*"]),
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
    "remove_config_comments": True,
}
