"""A test that comes in pieces: a choice of sheet, a part for each arm, features kept apart."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.data.picker import files_key, pick_file
from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.reading.source import Part, Source
from uplift_core.store.drafts import Setup, file_name, file_stem


def are_needed(editor: Editor) -> bool:
    """Whether the way forward is likely to be another sheet or file."""
    found, source = editor.found, editor.source
    if not found.readings:
        return bool(source.stacked or source.features or source.sheet)
    return len(found.arms) == 1 or (found.summary is not None and not found.summary.features)


def parts(editor: Editor) -> None:
    source = editor.source
    is_open = are_needed(editor) or bool(source.stacked or source.features)
    with st.expander("Sheets and more files", expanded=is_open), layout.showing_input_errors():
        test, features = st.columns(2, gap="large")
        with test:
            st.markdown("**The test**")
            for place in range(len(source.parts)):
                _test_part(editor, place)
            st.caption("If each arm has a file or sheet of its own, add the others here.")
            if added := _new_part(editor, "Another arm"):
                editor.change(lambda setup: _with_arm(setup, added))
                st.rerun()
        with features:
            st.markdown("**Features kept elsewhere**")
            _features(editor)


def sample(editor: Editor) -> None:
    def save(percent: float) -> None:
        editor.change_source(lambda source: replace(source, sample=percent / 100))

    with st.expander("Too large for this machine? Use a sample", expanded=editor.source.sample < 1):
        label = "Share of the rows to read, at random (%)"
        percent = 100 * editor.source.sample
        number_field(label, percent, save, percent=True, min_value=0.01, max_value=100, width=320)


def _test_part(editor: Editor, place: int) -> None:
    part = editor.source.parts[place]

    def choose_sheet(sheet: str) -> None:
        editor.change(lambda s: s.with_other_columns(_with_part(s.source, place, sheet=sheet)))

    def name_arm(arm: str) -> None:
        def renamed(setup: Setup) -> Setup:
            source = _with_part(setup.source, place, arm=arm.strip() or _arm_name(part))
            return replace(setup.with_role("treatment", None), source=source)

        editor.change(renamed)

    with st.container(border=True, gap="xsmall"):
        st.markdown(code(file_name(part.path)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if len(sheets := _sheets(editor, place)) > 1:
                label = f"Sheet {place + 1}" if editor.source.stacked else "Sheet"
                key = f"sheet {place}"
                stored(st.selectbox, label, part.sheet, choose_sheet, key, options=sheets)
            if editor.source.stacked:
                stored(st.text_input, f"Name of arm {place + 1}", _arm_name(part), name_arm)
            if place:
                # By its file and sheet, since another tab may have moved it up.
                remove = partial(editor.change, partial(_without_part, removed=part))
                action_button(
                    f"Remove arm {place + 1}", remove, f"{part.path} {part.sheet} {place}"
                )


def _features(editor: Editor) -> None:
    part = editor.source.features
    if part is None:
        st.caption("One row a customer, with the same ID column as the test.")
        if added := _new_part(editor, "Features"):
            editor.change_source(lambda source: replace(source, features=added))
            st.rerun()
        return

    def use(features: Part | None) -> None:
        editor.change(lambda s: s.with_other_columns(replace(s.source, features=features)))

    with st.container(border=True, gap="xsmall"):
        st.markdown(code(file_name(part.path)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if len(sheets := _sheets(editor, len(editor.source.parts))) > 1:
                stored(
                    st.selectbox,
                    "Sheet of features",
                    part.sheet,
                    lambda sheet: use(replace(part, sheet=sheet)),
                    options=sheets,
                )
            action_button("Remove features", lambda: use(None), f"features {part.path}")
        stored(
            st.selectbox,
            "Joined on",
            editor.source.join_on,
            lambda column: editor.change_source(lambda source: replace(source, join_on=column)),
            options=editor.found.columns or list(filter(None, [editor.source.join_on])),
            index=None,
            placeholder="The ID that both share",
        )


def _new_part(editor: Editor, what: str) -> Part | None:
    source = editor.source
    key = f"{what} {files_key(editor.project, source)}"
    used = [part.sheet for part in source.parts if part.path == source.path]
    unused = [sheet for sheet in _sheets(editor, 0) if sheet not in used] if source.sheet else []
    ask = partial(st.selectbox, index=None, key=key, placeholder="Choose a sheet")
    if unused and (sheet := ask(f"{what} from a sheet", unused)):
        return Part(source.path, sheet)
    picked = pick_file(f"{what} from a file", key)
    return Part(picked.add_to(editor.project)) if picked else None


def _sheets(editor: Editor, place: int) -> tuple[str, ...]:
    return editor.found.sheets[place] if editor.found.sheets else ()


def _arm_name(part: Part) -> str:
    return part.arm or part.sheet or file_stem(file_name(part.path))


def _with_parts(source: Source, parts: list[Part]) -> Source:
    first, *rest = parts
    return replace(source, sheet=first.sheet, arm=first.arm, stacked=tuple(rest))


def _with_part(source: Source, place: int, **changes: str) -> Source:
    parts = [replace(p, **changes) if k == place else p for k, p in enumerate(source.parts)]
    return _with_parts(source, parts)


def _with_arm(setup: Setup, added: Part) -> Setup:
    """Each part is named here, since an upload is stored under a plainer name than its own."""
    parts = [p if p.sheet else replace(p, arm=_arm_name(p)) for p in (*setup.source.parts, added)]
    return replace(setup.with_role("treatment", None), source=_with_parts(setup.source, parts))


def _without_part(setup: Setup, removed: Part) -> Setup:
    stacked = list(setup.source.stacked)
    if removed in stacked:
        stacked.remove(removed)
    return setup.with_other_columns(replace(setup.source, stacked=tuple(stacked)))
