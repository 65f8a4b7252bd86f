"""Draw the glyph sheet that the city writes with: python tools/bake_font.py DejaVuSans-Bold.ttf

The sheet is committed because FreeType's output changes between versions, and pixels must not.
"""

import sys

from PIL import Image, ImageDraw, ImageFont

from pokegym_env.city.art.lettering import CHARACTERS, GLYPH_HEIGHT, SHEET


def main(font_file: str) -> None:
    font = ImageFont.truetype(font_file, size=GLYPH_HEIGHT * 0.84)
    widths = [round(font.getlength(character)) for character in CHARACTERS]
    sheet = Image.new("L", (sum(widths), GLYPH_HEIGHT + 1))
    left = 0
    for character, width in zip(CHARACTERS, widths, strict=True):
        glyph = Image.new("L", (width, GLYPH_HEIGHT))
        ImageDraw.Draw(glyph).text((0, 0), character, fill=255, font=font)
        sheet.paste(glyph, (left, 1))
        sheet.putpixel((left, 0), 255)
        left += width
    sheet.save(SHEET, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
