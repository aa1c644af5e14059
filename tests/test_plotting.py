from climrepro.plotting.style import panels, plain_log_ticks


def test_log_axes_are_labelled_without_mathtext():
    figure, ((ax,),) = panels(1, 1, 2)
    ax.set(yscale="log", ylim=(0.01, 10))
    plain_log_ticks(figure)
    figure.draw_without_rendering()
    labels = {label.get_text() for label in ax.get_yticklabels(which="both")}
    assert labels >= {"0.01", "0.1", "1", "10"}
    assert not any("$" in label for label in labels)
