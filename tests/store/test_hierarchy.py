import tagfix
from sample_collection import pairs

PATHS = {"cat": "animal|cat", "dog": "animal|dog", "bird": "bird", "fish": "fish", "tree": "tree"}
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
<lr:hierarchicalSubject><rdf:Bag>{}</rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def test_a_child_counts_as_its_parent_and_an_added_tag_keeps_its_path(sample):
    sample.metadata.unlink()
    for name, own in sample.given.items():
        keywords = [*(PATHS[tag] for tag in own), "darktable|format|png"]
        (sample.folder / f"{name}.xmp").write_text(
            XMP.format("".join(f"<rdf:li>{k}</rdf:li>" for k in keywords))
        )
    with_animal = {name for name, own in sample.given.items() if {"cat", "dog"} & set(own)}
    with sample.open() as project:
        assert sample.learn(project)[0].given == len(pairs(sample.given)) + len(with_animal)
        assert {tag.name: tag.status for tag in project.tags()}["animal"] == "learned"
        assert not with_animal & {s.image for s in project.suggestions(tag="animal", min_probability=0)}
        project.review([tagfix.Verdict(image := sample.lacking("dog"), "dog", "yes")])
        project.export(in_place=True)
    assert "animal|dog" in (sample.folder / f"{image}.xmp").read_text()
