"""What Streamlit leaves behind of a fragment, such as a progress bar or a dialog.

Either leftover sends elements to places that the browser's page does not have. The browser then
logs "Bad delta path index" and shows a white window until it is reloaded.
"""

from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from streamlit.runtime.scriptrunner import get_script_run_ctx


def forget_fragments() -> None:
    """Call it before anything of a whole page is drawn."""
    # A page that is asked for as a fragment ends runs on its thread, still inside its container.
    context_dg_stack.set(get_default_dg_stack_value())
    # After a page that ends with `st.stop`, a late tick of the last page's timer would be obeyed.
    if context := get_script_run_ctx():
        context.fragment_storage.clear()
