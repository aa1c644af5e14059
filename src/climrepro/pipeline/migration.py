from climrepro.pipeline.writing import load_data


def stored_data(analysis, paths):
    return {path.stem: load_data(path) for path in paths}
