"""Makes office files with openpyxl and python-docx, and says what those libraries see in one."""

import io
import json
import sys

import docx
import openpyxl
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from PIL import Image as Picture

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def picture():
    saved = io.BytesIO()
    Picture.new("RGB", (40, 40), "red").save(saved, "PNG")
    return saved


def workbook(path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    for row in [["Item", "Count"], ["Hats", 10], ["Caps", 20], ["All", "=SUM(B2:B3)"], ["Fixed", "=B3*2"]]:
        sheet.append(row)
    sheet["B2"].font = Font(bold=True)
    sheet["A2"].comment = Comment("Felt ones", "Test")
    sheet.merge_cells("D1:E1")
    sheet.add_table(Table(displayName="Stock", ref="A1:B3"))
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=2, min_row=2, max_row=3))
    sheet.add_chart(chart, "G2")
    sheet.add_image(Image(picture()), "D8")
    book.create_sheet("It's = more")["A1"] = "=Sales!B4+1"
    book.save(path)


def document(path):
    made = docx.Document()
    paragraph = made.add_paragraph("Made by Ac")
    paragraph.add_run("me Lt").bold = True
    paragraph.add_run("d today.")
    made.add_comment(paragraph.runs[0], text="Is Acme Ltd right?", author="Test")
    made.add_table(1, 1).cell(0, 0).text = "Acme Ltd pays"
    made.add_paragraph("Untouched").add_run().add_picture(picture())
    made.sections[0].header.paragraphs[0].text = "Acme Ltd header"
    kinds = [(-1, ' w:type="separator"', ""), (0, ' w:type="continuationSeparator"', ""), (1, "", "Acme Ltd note")]
    note = '<w:footnote w:id="{}"{}><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:footnote>'
    notes = f'<w:footnotes xmlns:w="{WORD}">{"".join(note.format(*kind) for kind in kinds)}</w:footnotes>'
    media = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    part = Part(PackURI("/word/footnotes.xml"), media, notes.encode(), made.part.package)
    made.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    paragraph.add_run()._r.append(docx.oxml.parse_xml(f'<w:footnoteReference xmlns:w="{WORD}" w:id="1"/>'))
    made.save(path)


def seen(path):
    if path.endswith(".docx"):
        return [[run.text, bool(run.bold)] for run in docx.Document(path).paragraphs[0].runs if run.text]
    cells = [(sheet.title, cell) for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
    return {f"{title}!{cell.coordinate}": [cell.value, cell.data_type, cell.font.b] for title, cell in cells}


if sys.argv[1] == "make":
    workbook("report.xlsx")
    document("brief.docx")
else:
    print(json.dumps(seen(sys.argv[1])))
