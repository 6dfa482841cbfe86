// Blurs an image ten times.
#include <cstdio>
#include <opencv2/imgproc.hpp>

int main()
{
    cv::Mat image(512, 512, CV_8UC3, cv::Scalar(1, 2, 3)), blurred;
    for (int i = 0; i < 10; i++)
        cv::GaussianBlur(image, blurred, cv::Size(5, 5), 1.0);
    std::printf("%g\n", cv::sum(blurred)[0]);
}
